(type_spec name: (_) @name type: (struct_type)) @class
(type_spec name: (_) @name type: (interface_type)) @interface
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(type_alias type: (_) @aliased)
(type_spec type: [(slice_type) (map_type)] @aliased)
(function_declaration name: (_) @name) @function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner))
  name: (_) @name) @function
(method_elem name: (_) @name) @function
(source_file (_ [(const_spec name: (identifier) @name) (var_spec name: (identifier) @name)] @constant))
(source_file (_ (var_spec_list (var_spec name: (identifier) @name) @constant)))
(type_spec type: (struct_type (field_declaration_list (field_declaration !name type: (_) @base))))
(interface_type (type_elem . (_) @base .))
(function_declaration result: (_) @returns)
(method_declaration result: (_) @returns)
(method_elem result: (_) @returns)
(func_literal) @closure
(type_spec type: (struct_type) @body)
(struct_type) @opaque
[(function_type) (if_statement) (for_statement) (block)
 (type_switch_statement) (expression_case) (type_case) (communication_case) (default_case)] @scope
(package_clause (package_identifier) @package)

(call_expression function: [(identifier) (selector_expression)] @call arguments: (_) @arguments)
; With type arguments, a call may look like a conversion or an index.
(type_conversion_expression type: (generic_type type: (_) @call))
(call_expression function: (index_expression operand: [(identifier) (selector_expression)] @call))
(composite_literal type: [(type_identifier) @new (qualified_type) @new (generic_type type: (_) @new)])
[(identifier) (selector_expression)] @use
[(type_identifier) (qualified_type)] @typed
(keyed_element . (literal_element (identifier) @label))
(composite_literal type: [(map_type) (array_type) (implicit_length_array_type)]
  body: (_ (keyed_element . (literal_element (identifier) @callback))))

(parameter_declaration name: (identifier) @param type: (_) @declared)
(variadic_parameter_declaration name: (identifier) @param)
(field_declaration !name type: [(type_identifier) @field (qualified_type name: (_) @field)] @declared)
(field_declaration name: (field_identifier) @bind type: (_) @declared)
(var_spec name: (identifier) @bind type: (_) @declared)
(var_spec . name: (identifier) @bind !type value: (expression_list . (_) @value))
(short_var_declaration left: (expression_list . (identifier) @bind)
  right: (expression_list . (_) @value))
(short_var_declaration left: (expression_list (identifier) @bind) right: (_) @after)
(receive_statement left: (expression_list (identifier) @bind))
(var_spec name: (identifier) @bind !type)
(type_parameter_declaration name: (_) @generic type: (_) @declared)
(range_clause left: (expression_list (identifier) @bind) right: (_) @after)
(range_clause left: (expression_list (_) (identifier) @bind) right: (_) @each)
(type_switch_statement alias: (expression_list (identifier) @bind) value: (_) @after)

(import_spec !name path: (_) @from @last) @import
(import_spec name: [(package_identifier) (blank_identifier)] @alias path: (_) @from) @import
(import_spec name: (dot) @star path: (_) @from) @import
