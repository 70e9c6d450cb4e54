"""The operations, once for every transport.

A call passes the `gate`, and is served by the method of the same name in its service's file.
"""
