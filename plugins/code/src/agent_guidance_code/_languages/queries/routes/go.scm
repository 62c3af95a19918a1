; net/http, chi, Gin, Echo, Fiber and gorilla/mux.
(call_expression function: (selector_expression operand: (_) @router field: (_) @method)
  arguments: (argument_list . (interpreted_string_literal) @url (_) @handler .)
  (#match? @method "^(?i:get|post|put|patch|delete|head|options|any|all|handle|handlefunc)$")
  (#match? @url "^\"([A-Z]+ +)?(/|\")")) @route
(call_expression function: (selector_expression operand: (_) @router field: (_) @_f)
  arguments: (argument_list . (_) @method . (interpreted_string_literal) @url (_) @handler .)
  (#any-of? @_f "Handle" "HandlerFunc" "Method" "MethodFunc") (#match? @url "^\"/")) @route
(call_expression
  function: (selector_expression
    operand: (call_expression function: (selector_expression operand: (_) @router)
      arguments: (argument_list . (interpreted_string_literal) @url (_) @handler .)) @route
    field: (_) @_f)
  arguments: (_) @method (#eq? @_f "Methods"))
(call_expression function: (selector_expression operand: (_) @router field: (_) @_f)
  arguments: (argument_list . (interpreted_string_literal) @url (func_literal))
  (#any-of? @_f "Route" "Group")) @group
(short_var_declaration left: (expression_list . (identifier) @name) right: (expression_list . [
  (call_expression function: (selector_expression operand: (_) @router field: (_) @_f)
    arguments: (argument_list . (interpreted_string_literal) @url))
  (call_expression function: (selector_expression operand:
    (call_expression function: (selector_expression operand: (_) @router field: (_) @_f)
      arguments: (argument_list . (interpreted_string_literal) @url))))])
  (#any-of? @_f "Group" "PathPrefix")) @group
(call_expression function: (selector_expression operand: (_) @router field: (_) @_f)
  arguments: (argument_list . (interpreted_string_literal) @url (_) @handler .)
  (#eq? @_f "Mount")) @mount
