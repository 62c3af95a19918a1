[(class_declaration name: (_) @name) (trait_declaration name: (_) @name)
 (enum_declaration name: (_) @name)] @class
(interface_declaration name: (_) @name) @interface
[(function_definition name: (_) @name) (method_declaration name: (_) @name)] @function
(const_declaration (const_element . (name) @name)) @constant
[(base_clause (_) @base) (class_interface_clause (_) @base)
 (use_declaration [(name) (qualified_name)] @base)]
[(function_definition return_type: (_) @returns) (method_declaration return_type: (_) @returns)]
(return_statement [(variable_name) (object_creation_expression)] @returned)
(attribute_list) @decorator
[(anonymous_function) (arrow_function)] @closure
(anonymous_class) @opaque
(namespace_definition name: (_) @package)

(function_call_expression function: [(name) (qualified_name)] @call arguments: (_) @arguments)
(member_call_expression name: (name) @name arguments: (_) @arguments) @call
(nullsafe_member_call_expression name: (name) @name arguments: (_) @arguments) @call
(scoped_call_expression name: (name) @name arguments: (_) @arguments) @call
(object_creation_expression . [(name) (qualified_name)] @new (arguments)? @arguments)
[(named_type) @typed (base_clause (_) @typed) (class_interface_clause (_) @typed)
 (use_declaration [(name) (qualified_name)] @typed) (attribute . (_) @typed)
 (scoped_call_expression scope: [(name) (qualified_name)] @typed)
 (class_constant_access_expression . [(name) (qualified_name)] @typed)]
[(class_constant_access_expression) (member_access_expression) (primary_expression/name)] @use
(binary_expression "instanceof" right: [(name) (qualified_name)] @typed)

(simple_parameter type: (_)? @declared name: (_) @param)
(variadic_parameter name: (_) @param)
(property_promotion_parameter type: (_)? @declared name: (variable_name (name) @field))
(property_promotion_parameter type: (_)? @declared name: (_) @param)
(property_declaration type: (_) @declared (property_element name: (variable_name (name) @field)))
(assignment_expression left: [(variable_name) (member_access_expression)] @bind right: (_) @value)
(foreach_statement (_) [(variable_name) @bind (pair (variable_name) @bind)])
(catch_clause type: (_) @declared name: (_) @bind)
(enum_case name: (_) @variant)

(namespace_use_declaration
  (namespace_use_clause . [(name) (qualified_name)] @from @last alias: (_)? @alias)) @import
(namespace_use_declaration (namespace_name) @from body: (_
  (namespace_use_clause . [(name) (qualified_name)] @member @last alias: (_)? @alias))) @import
[(require_expression (string) @file) (require_once_expression (string) @file)
 (include_expression (string) @file) (include_once_expression (string) @file)] @import
