"""Each option, declared once. A frozen record of them gives a function its keywords, a command its flags, the
numerics their settings and a result its `parameters`.
"""
