"""The one loop for every protocol: plan, take a turn, look, forward, look again, judge, record.

An entrance uses it like this, and decides nothing about the verdict:

    plan = verifier.plan(call)                 # None for a read
    mutation = await verifier.begin(plan)      # the turn, the look before, the stored intent
    await mutation.forwarded()
    reply = ...                                # send the call upstream, once
    message = await mutation.answer(reply)     # the look after, the verdict, the reply with the verdict in it
"""
