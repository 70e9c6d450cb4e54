"""The operations, once for every transport.

A call passes the `gate`, and is served by the method of the same name in its service's file.
That method's `@rpc` line tells the gate who may call it, what it costs and whether it is logged.
"""
