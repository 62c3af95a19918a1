[(create_table (object_reference name: (_) @name)) (create_view (object_reference name: (_) @name))
 (create_materialized_view (object_reference name: (_) @name))] @class
(create_type (object_reference name: (_) @name)) @type
(create_function (keyword_function) . (object_reference name: (_) @name)) @function
(create_procedure (keyword_procedure) . (object_reference name: (_) @name)) @function
(create_trigger (keyword_trigger) . (object_reference name: (_) @name)) @function
(invocation (object_reference name: (_) @named))
(create_trigger [(keyword_function) (keyword_procedure)] . (object_reference name: (_) @named))
(object_reference name: (_) @maybe)
