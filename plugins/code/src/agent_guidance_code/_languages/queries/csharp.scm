[(class_declaration name: (_) @name) (struct_declaration name: (_) @name)
 (record_declaration name: (_) @name)] @class
(interface_declaration name: (_) @name) @interface
[(enum_declaration name: (_) @name) (delegate_declaration name: (_) @name)] @type
[(method_declaration name: (_) @name) (constructor_declaration name: (_) @name)
 (local_function_statement name: (_) @name)] @function
(field_declaration (modifier) @_const
  (variable_declaration (variable_declarator name: (_) @name)) (#eq? @_const "const")) @constant
(base_list [(identifier) (generic_name) (qualified_name)] @base)
(primary_constructor_base_type type: (_) @base)
(method_declaration returns: (_) @returns)
(parameter (modifier) @_this type: (_) @extended (#eq? @_this "this"))
[(block) (lambda_expression) (anonymous_method_expression) (accessor_list)
 (foreach_statement)] @scope
[(namespace_declaration name: (_) @package) (file_scoped_namespace_declaration name: (_) @package)]

(invocation_expression function: [(identifier) (generic_name) (member_access_expression)
  (conditional_access_expression)] @call arguments: (_) @arguments)
(conditional_access_expression (invocation_expression
  function: (member_binding_expression name: (_) @name) arguments: (_) @arguments)) @call
(member_binding_expression name: (identifier) @maybe)
(object_creation_expression type: (_) @new arguments: (_)? @arguments)
[(identifier) (member_access_expression)] @use
(generic_name (identifier) @label)
[(type/identifier) (type/generic_name) (type/qualified_name)] @typed
(argument name: (_) @label)
(enum_member_declaration name: (_) @variant)

(parameter type: (_) @declared name: (identifier) @param)
(parameter !type name: (identifier) @param)
(implicit_parameter) @param
(type_parameter name: (_) @generic)
(type_parameter_constraints_clause (identifier) @generic
  . (type_parameter_constraint type: (_) @declared))
(catch_declaration type: (_) @declared name: (_) @bind)
(property_declaration type: (_) @declared name: (identifier) @bind)
(variable_declaration type: (_) @declared (variable_declarator name: (identifier) @bind)
  (#not-eq? @declared "var"))
(variable_declaration type: (implicit_type)
  (variable_declarator name: (identifier) @bind (_) @value .))
(foreach_statement type: (_) @declared left: (identifier) @param)
(declaration_pattern type: (_) @declared name: (identifier) @bind)
(declaration_expression type: (_) @declared name: (identifier) @bind)

(using_directive !name [(identifier) (qualified_name)] @from @star) @import
(using_directive "global" !name [(identifier) (qualified_name)] @everywhere)
(using_directive name: (_) @alias [(identifier) (qualified_name)] @from) @import
