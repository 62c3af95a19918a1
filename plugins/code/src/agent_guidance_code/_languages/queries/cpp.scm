(class_specifier name: (type_identifier) @name body: (_)) @class
(alias_declaration name: (_) @name) @type
(function_definition declarator: [
  (function_declarator declarator: [
    (field_identifier) @name (destructor_name) @name (operator_name) @name
    (qualified_identifier scope: (_) @owner name: (_) @name)])
  (_ (function_declarator declarator: [
    (identifier) @name (field_identifier) @name
    (qualified_identifier scope: (_) @owner name: (_) @name)]))
]) @function
(base_class_clause (type_identifier) @base)
(call_expression function: [(qualified_identifier) @named (template_function name: (_) @named)])
(new_expression type: (type_identifier) @named)
