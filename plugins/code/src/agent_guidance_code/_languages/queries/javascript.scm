(class_heritage [(identifier) (member_expression)] @base)
(field_definition property: (_) @name value: (arrow_function) @inner) @function
(field_definition property: (_) @bind value: (_) @value)
(formal_parameters (identifier) @param)
