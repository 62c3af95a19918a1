[(class_declaration name: (_) @name) (enum_declaration name: (_) @name)
 (record_declaration name: (_) @name)] @class
[(interface_declaration name: (_) @name) (annotation_type_declaration name: (_) @name)] @interface
(constant_declaration declarator: (variable_declarator name: (_) @name)) @constant
[(method_declaration name: (_) @name) (annotation_type_element_declaration name: (_) @name)
 (constructor_declaration name: (_) @name)] @function
(field_declaration (modifiers "static" "final")
  declarator: (variable_declarator name: (_) @name)) @constant
(superclass (_) @base)
(type_list (_) @base)
(method_declaration type: (_) @returns)
[(block) (catch_clause) (lambda_expression) (try_with_resources_statement) (for_statement) (enhanced_for_statement)] @scope
(object_creation_expression type: (_) @implements (class_body) @opaque)
(enum_constant name: (_) @variant)
(enum_constant body: (_) @opaque)
(package_declaration [(identifier) (scoped_identifier)] @package)

(method_invocation name: (_) @name arguments: (_) @arguments) @call
(object_creation_expression type: (_) @new arguments: (_) @arguments)
(method_reference (_) (identifier)) @callback
(method_reference . (_) @new "new")
[(annotation name: (_) @typed) (marker_annotation name: (_) @typed)]
[(type_identifier) (scoped_type_identifier)] @typed
[(identifier) (field_access)] @use
(element_value_pair key: (_) @maybe)

(formal_parameter type: (_) @declared name: (identifier) @param)
(field_declaration type: (_) @declared declarator: (variable_declarator name: (_) @bind))
(local_variable_declaration type: (_) @declared declarator: (variable_declarator name: (_) @bind)
  (#not-eq? @declared "var"))
(local_variable_declaration type: (_) @_type
  declarator: (variable_declarator name: (_) @bind value: (_) @value) (#eq? @_type "var"))
(enhanced_for_statement type: (_) @declared name: (identifier) @param)
(resource type: (_) @declared name: (identifier) @bind)
(instanceof_expression right: (_) @declared name: (identifier) @bind)
(catch_formal_parameter (catch_type) @declared name: (identifier) @bind)
(constant_declaration type: (_) @declared declarator: (variable_declarator name: (_) @bind))
(type_pattern (_) @declared (identifier) @bind)
(method_invocation object: (_) @each name: (_) @_f
  arguments: (_ . (lambda_expression parameters: (identifier) @param))
  (#any-of? @_f "forEach" "map" "flatMap" "filter" "anyMatch" "allMatch" "ifPresent"))
(lambda_expression parameters: (identifier) @param)
(spread_parameter (variable_declarator name: (_) @param))
(type_parameter (type_identifier) @generic (type_bound . (_) @declared)?)
(inferred_parameters (identifier) @param)

(import_declaration (scoped_identifier) @from @last .) @import
(import_declaration [(identifier) (scoped_identifier)] @from (asterisk) @star) @import
