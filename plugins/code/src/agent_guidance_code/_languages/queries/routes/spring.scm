(class_declaration (modifiers (annotation name: (_) @_name arguments: (_
  [(string_literal) @url (element_value_array_initializer . (string_literal) @url)
   (element_value_pair key: (_) @_key
     value: [(string_literal) @url (element_value_array_initializer . (string_literal) @url)])])))
  (#eq? @_name "RequestMapping") (#any-of? @_key "value" "path")) @group
(method_declaration (modifiers (_ name: (_) @_name) @method @route)
  (#match? @_name "^(Get|Post|Put|Patch|Delete|Request)Mapping$"))
(method_declaration (modifiers (annotation name: (_) @_name arguments: (_
  [(string_literal) @url (element_value_array_initializer . (string_literal) @url)
   (element_value_pair key: (_) @_key
     value: [(string_literal) @url (element_value_array_initializer . (string_literal) @url)])]))
  @method @route)
  (#match? @_name "^(Get|Post|Put|Patch|Delete|Request)Mapping$") (#any-of? @_key "value" "path"))
