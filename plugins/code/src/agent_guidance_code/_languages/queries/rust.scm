[(struct_item name: (_) @name) (enum_item name: (_) @name) (union_item name: (_) @name)] @class
(trait_item name: (_) @name) @interface
[(type_item name: (_) @name) (associated_type name: (_) @name)] @type
(type_item type: (_) @aliased)
(enum_variant name: (_) @variant)
(enum_variant body: (_) @opaque)
(mod_item name: (_) @name body: (_)) @module
[(function_item name: (_) @name) (function_signature_item name: (_) @name)] @function
(macro_definition name: (_) @name) @macro
[(const_item name: (_) @name) (static_item name: (_) @name)] @constant
(impl_item type: (_) @owner) @container
(impl_item trait: (_) @base)
(trait_item bounds: (trait_bounds (_) @base))
(function_item return_type: (_) @returns)
(function_signature_item return_type: (_) @returns)
(attribute_item) @decorator
(closure_expression) @closure
[(block) (match_arm) (if_expression) (while_expression) (for_expression)] @scope

(call_expression function: [(identifier) @call (scoped_identifier) @call (field_expression) @call
  (generic_function function: (_) @call)] arguments: (_) @arguments)
(struct_expression name: (_) @new)
(macro_invocation macro: [(identifier) @expand (scoped_identifier name: (_) @expand)])
[(identifier) (scoped_identifier) (field_expression)] @use
[(type_identifier) (scoped_type_identifier)] @typed
(macro_invocation macro: (_) @_macro (token_tree) @tokens (#not-match? @_macro "quote"))
(macro_invocation macro: (_) @_macro (token_tree) @quoted (#match? @_macro "quote"))
(macro_rule right: (_) @quoted)
[(attribute (identifier) @label) (token_tree (identifier) @label) (lifetime (identifier) @label)
 (token_repetition (identifier) @label)]

(parameter pattern: (identifier) @param type: (_) @declared)
(closure_parameters (identifier) @param)
(field_declaration name: (_) @bind type: (_) @declared)
(const_item name: (_) @bind type: (_) @declared)
(static_item name: (_) @bind type: (_) @declared)
(let_declaration pattern: (identifier) @bind type: (_) @declared value: (_)? @after)
(let_declaration pattern: (identifier) @bind !type !value)
(let_condition pattern: (tuple_struct_pattern type: (_) @_some . (identifier) @bind .)
  value: (_) @each (#any-of? @_some "Some" "Ok"))
(let_declaration pattern: (tuple_struct_pattern type: (_) @_some . (identifier) @bind .)
  value: (_) @each (#any-of? @_some "Some" "Ok"))
(match_expression value: (_) @each body: (_ (match_arm pattern: (_
  (tuple_struct_pattern type: (_) @_some . (identifier) @bind .)))) (#any-of? @_some "Some" "Ok"))
(match_pattern . (identifier) @bind (#match? @bind "^[a-z]"))
(captured_pattern . (identifier) @bind)
(let_declaration pattern: (identifier) @bind !type value: (_) @value)
[(tuple_pattern (identifier) @bind) (mut_pattern (identifier) @bind) (ref_pattern (identifier) @bind)
 (reference_pattern (identifier) @bind) (slice_pattern (identifier) @bind)]
(field_pattern pattern: (identifier) @bind)
(type_parameter name: (_) @generic bounds: (_ . (_) @declared)?)
(where_predicate left: (type_identifier) @generic bounds: (_ . (_) @declared))
(tuple_struct_pattern type: (_) (identifier) @bind (#match? @bind "^[a-z_]"))
(field_pattern name: (shorthand_field_identifier) @bind)
(for_expression pattern: (identifier) @bind value: (_) @each)

(use_declaration argument: (_) @tree) @import
(mod_item name: (_) @from !body) @import
(extern_crate_declaration name: (_) @from alias: (_) @alias) @import
