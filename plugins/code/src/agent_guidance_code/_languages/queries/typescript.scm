(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(internal_module name: (identifier) @name) @module
(function_signature name: (_) @name) @function
(ambient_declaration [(_ (variable_declarator name: (identifier) @name) @constant)
  (statement_block (_ (variable_declarator name: (identifier) @name) @constant))])
(interface_body (method_signature name: (property_identifier) @name) @function)
(type_alias_declaration
  value: (object_type (method_signature name: (property_identifier) @name) @function))
(abstract_method_signature name: (property_identifier) @name) @function
(public_field_definition name: (_) @name value: (arrow_function) @inner) @function
(extends_clause value: (_) @base)
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)
(function_declaration return_type: (_) @returns)
(method_definition return_type: (_) @returns)
(method_signature return_type: (_) @returns)
(arrow_function return_type: (_) @returns)
(function_signature return_type: (_) @returns)
(abstract_method_signature return_type: (_) @returns)
(type_alias_declaration value: [(type_identifier) (generic_type) (array_type)] @aliased)
(type_alias_declaration value: (intersection_type [(type_identifier) (generic_type)] @base))
(type_alias_declaration value: (object_type) @body)
(variable_declarator type: (_) @implements value: (object) @opaque)
[(function_type) (object_type)] @opaque

[(type_identifier) (nested_type_identifier)] @typed

(variable_declarator name: (identifier) @bind type: (_) @declared)
(public_field_definition name: (_) @bind type: (_) @declared)
(public_field_definition name: (_) @bind !type value: (_) @value)
(property_signature name: (_) @bind type: (_) @declared)
(enum_body [name: (_) @variant (enum_assignment name: (_) @variant)])
(required_parameter pattern: (identifier) @param type: (_)? @declared)
(type_parameter name: (_) @generic constraint: (_ (_) @declared)?)
(required_parameter pattern: (object_pattern (shorthand_property_identifier_pattern) @param @member)
  type: (_) @declared)
(optional_parameter pattern: (identifier) @param type: (_)? @declared)
(required_parameter [(accessibility_modifier) "readonly"]
  pattern: (identifier) @field type: (_) @declared)
