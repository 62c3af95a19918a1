(class name: (_) @name) @class
(module name: (_) @name) @module
[(method name: (_) @name) (singleton_method name: (_) @name)] @function
(assignment left: (constant) @name) @constant
(superclass (_) @base)
(call method: (_) @named (#not-eq? @named "new"))
(call receiver: [(constant) (scope_resolution)] @named method: (_) @_new (#eq? @_new "new"))
(call method: (_) @_f arguments: (argument_list . (string) @from)
  (#any-of? @_f "require" "require_relative")) @import
; A bare word is a call, unless it is a variable.
[(assignment left: (identifier) @bind) (left_assignment_list (identifier) @bind)
 (exception_variable (identifier) @bind)]
[(method_parameters (identifier) @param) (block_parameters (identifier) @param)
 (optional_parameter name: (_) @param) (keyword_parameter name: (_) @param)]
(identifier) @named @bare
[(constant) (simple_symbol)] @maybe
