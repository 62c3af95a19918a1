(function_definition name: (_) @name) @function
(program (variable_assignment name: (variable_name) @name) @constant)
(command name: (command_name (word) @named))
(command name: (command_name) @_f . argument: (_) @from (#any-of? @_f "source" ".")) @import
