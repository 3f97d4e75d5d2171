"""Any gRPC service, with no generated code for it: what the wire, the observers and `suggest` share.

connection   a channel that never resends, and never makes a call wait out a backoff
schema       a server's methods, from a descriptor set or by reflection
data         messages to and from the plain data that rules read
client       the keys of an observer's source, and the credentials of its looks
"""
