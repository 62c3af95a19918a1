(class_declaration (modifiers (annotation (constructor_invocation (user_type) @_name
  (value_arguments . (value_argument (string_literal) @url)))))
  (#eq? @_name "RequestMapping")) @group
(function_declaration (modifiers (annotation [(user_type) @_name (constructor_invocation
  (user_type) @_name (value_arguments . (value_argument (string_literal)? @url)))]) @method @route)
  (#match? @_name "^(Get|Post|Put|Patch|Delete|Request)Mapping$"))
