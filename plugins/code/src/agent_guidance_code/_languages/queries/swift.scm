(class_declaration name: (type_identifier) @name) @class
(class_declaration name: (user_type) @owner) @container
(protocol_declaration name: (_) @name) @interface
(typealias_declaration . (modifiers)? . name: (type_identifier) @name) @type
[(function_declaration name: (simple_identifier) @name)
 (protocol_function_declaration name: (simple_identifier) @name)
 (init_declaration "init" @name)] @function
(source_file (property_declaration name: (pattern bound_identifier: (_) @name)) @constant)
(inheritance_specifier inherits_from: (_) @base)
(call_expression . [(simple_identifier) @named
  (navigation_expression suffix: (navigation_suffix suffix: (simple_identifier) @named))])
(import_declaration (identifier) @from) @import
(type_identifier) @maybe
