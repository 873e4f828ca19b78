"""Code that runs beside the student's function. It is sent as source, and holds no answer.

A function here that takes `(..., inner, function, *arguments)` adds one thing to the helper
`inner`. `Bound` fixes the settings that come before `function`.
"""
