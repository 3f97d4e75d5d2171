"""The one loop for every protocol: plan, take a turn, look, forward, look again, judge, record.

A wire turns bytes into a `Call` and a `Receipt`, and a `Verdict` back into bytes:

    plan = controller.plan(call)              # None for a read
    mutation = await controller.begin(plan)
    receipt = ...                             # send the call upstream, once
    verdict = await mutation.finish(receipt)
"""
