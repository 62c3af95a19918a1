(function_declaration name: [(identifier) @name
  (dot_index_expression table: (_) @owner field: (_) @name)
  (method_index_expression table: (_) @owner method: (_) @name)]) @function
(assignment_statement
  (variable_list . name: [(identifier) @name (dot_index_expression table: (_) @owner field: (_) @name)])
  (expression_list . value: (function_definition) @inner)) @function
(field name: (identifier) @name value: (function_definition) @inner) @function
(function_call name: [(identifier) @named (dot_index_expression field: (_) @named)
  (method_index_expression method: (_) @named)])
(parameters name: (identifier) @param)
(dot_index_expression field: (_) @maybe)
(identifier) @maybe @bare
(function_call name: (identifier) @_f arguments: (arguments . (string) @from)
  (#eq? @_f "require")) @import
