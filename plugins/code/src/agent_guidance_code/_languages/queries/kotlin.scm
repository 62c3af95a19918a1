(class_declaration "interface" name: (_) @name) @interface
[(class_declaration name: (_) @name) (object_declaration name: (_) @name)] @class
(type_alias type: (_) @name) @type
(type_alias (user_type) @aliased)
(function_declaration name: (_) @name) @function
(source_file (property_declaration (variable_declaration . (identifier) @name)) @constant)
(property_declaration (modifiers (property_modifier))
  (variable_declaration . (identifier) @name)) @constant
(delegation_specifier [(user_type) @base (constructor_invocation (user_type) @base)
  (explicit_delegation (user_type) @base)])
(function_declaration (function_value_parameters) . [(user_type) (nullable_type)] @returns)
(function_declaration (function_body "=" (_) @returned))
(function_declaration [(user_type) (nullable_type)] @extended . name: (_))
[(block) (for_statement) (catch_block) (secondary_constructor) (getter) (setter)] @scope
(lambda_literal) @closure
(object_literal (delegation_specifiers . (_ (user_type) @implements))? (class_body) @opaque)
(package_header (qualified_identifier) @package)

; A lambda after the brackets is one more argument, so arguments are not counted.
(call_expression . [(identifier) (navigation_expression)] @call)
(constructor_invocation (user_type) @new)
(infix_expression (_) . (identifier) @named . (_))
(callable_reference) @callback
(navigation_expression "::") @callback
(user_type) @typed
[(identifier) (navigation_expression)] @use
(user_type (identifier) @label)
(value_argument . (identifier) @label . "=")

(parameter . (identifier) @param [(user_type) (nullable_type)]? @declared)
(class_parameter (identifier) @bind [(user_type) (nullable_type)] @declared)
(variable_declaration . (identifier) @bind [(user_type) (nullable_type)]? @declared)
(property_declaration (variable_declaration . (identifier) @bind .) "=" (_) @value)
(for_statement (variable_declaration . (identifier) @bind .) . (_) @each)
(catch_block (identifier) @param (user_type) @declared)
(type_parameter (identifier) @generic (user_type)? @declared)
(enum_entry (identifier) @variant)

(import (qualified_identifier) @from @last . (identifier)? @alias) @import
(import (qualified_identifier) @from "*" @star) @import
