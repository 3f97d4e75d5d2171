"""The life of a mutation, as one table: in this state, this event leads to that action and that state.

Entrances only report events. `Mutation` (`engine/mutation.py`) takes them one at a time and does what the table
says, so what holds for one protocol holds for all. A pair that has no row changes nothing.
"""

from enum import StrEnum, auto


class State(StrEnum):
    HELD = auto()  # it waits for its turn and its look before; the tool has not got it
    SENT = auto()
    PAUSED = auto()  # it has had an interim reply, and waits for its outcome, its next round or a timeout
    SET_ASIDE = auto()  # its end may never be reported, so it has given up its turn and its record in the ledger
    JUDGING = auto()
    PENDING = auto()  # it has a verdict, may still land, and is being looked at again
    LINGERING = auto()  # the same, but it is not looked at again
    DONE = auto()
    WITHDRAWN = auto()  # it had no effect, and leaves no record


class Event(StrEnum):
    # Reported by an entrance.
    FORWARDED = auto()
    REPLIED = auto()
    INTERIM = auto()  # the outcome comes later, as that of a task does
    ASKED = auto()  # the tool asks the caller for input, and the call may go on in another round
    LOST = auto()  # the tool may have got the call, but no reply will come
    UNSENT = auto()  # the tool could not be reached
    CALLED_OFF = auto()  # it did not run and needs no verdict, as when it was redirected
    CALLER_LEFT = auto()
    # Found by `Mutation` itself.
    REPEATED = auto()  # the retry guard knows it for the repeat of a call that landed
    DECIDED = auto()
    MAY_LAND = auto()
    CANNOT_FOLLOW = auto()  # it may still land, but no later look can be taken or would tell
    SEEN = auto()  # a later look has settled it
    TIME_UP = auto()


class Action(StrEnum):
    """Each is a method of `Mutation`, with the same name after an underscore."""

    ANNOUNCE = auto()
    END_ROUND = auto()
    PAUSE = auto()
    SET_ASIDE = auto()
    RESUME = auto()
    JUDGE = auto()
    JUDGE_LATE = auto()
    PUBLISH = auto()
    PUBLISH_UNSENT = auto()
    PUBLISH_REPEAT = auto()
    FOLLOW_UP = auto()
    LINGER = auto()
    NOTE_LOST_REPLY = auto()
    LEAVE_TURN = auto()
    FORGET = auto()


TABLE: dict[State, dict[Event, tuple[Action, State]]] = {
    State.HELD: {
        Event.FORWARDED: (Action.ANNOUNCE, State.SENT),
        Event.REPEATED: (Action.PUBLISH_REPEAT, State.JUDGING),
        Event.CALLED_OFF: (Action.FORGET, State.WITHDRAWN),
        Event.CALLER_LEFT: (Action.FORGET, State.WITHDRAWN),
    },
    State.SENT: {
        Event.REPLIED: (Action.JUDGE, State.JUDGING),
        Event.INTERIM: (Action.PAUSE, State.PAUSED),
        Event.ASKED: (Action.END_ROUND, State.SENT),
        Event.REPEATED: (Action.PUBLISH_REPEAT, State.JUDGING),
        Event.LOST: (Action.JUDGE, State.JUDGING),
        Event.UNSENT: (Action.PUBLISH_UNSENT, State.JUDGING),
        Event.CALLED_OFF: (Action.FORGET, State.WITHDRAWN),
        Event.CALLER_LEFT: (Action.JUDGE, State.JUDGING),
        Event.TIME_UP: (Action.SET_ASIDE, State.SET_ASIDE),
    },
    State.SET_ASIDE: {
        Event.REPLIED: (Action.JUDGE, State.JUDGING),
        Event.CALLED_OFF: (Action.FORGET, State.WITHDRAWN),
        Event.CALLER_LEFT: (Action.FORGET, State.WITHDRAWN),
    },
    State.PAUSED: {
        Event.FORWARDED: (Action.RESUME, State.SENT),
        Event.REPLIED: (Action.JUDGE, State.JUDGING),
        Event.INTERIM: (Action.PAUSE, State.PAUSED),
        Event.LOST: (Action.JUDGE, State.JUDGING),
        Event.CALLER_LEFT: (Action.JUDGE, State.JUDGING),
        Event.TIME_UP: (Action.JUDGE, State.JUDGING),
    },
    State.JUDGING: {
        Event.DECIDED: (Action.LEAVE_TURN, State.DONE),
        Event.MAY_LAND: (Action.FOLLOW_UP, State.PENDING),
        Event.CANNOT_FOLLOW: (Action.LINGER, State.LINGERING),
    },
    State.PENDING: {
        Event.FORWARDED: (Action.RESUME, State.SENT),
        Event.REPLIED: (Action.JUDGE, State.JUDGING),
        Event.UNSENT: (Action.PUBLISH_UNSENT, State.JUDGING),
        Event.CALLER_LEFT: (Action.NOTE_LOST_REPLY, State.PENDING),
        Event.SEEN: (Action.PUBLISH, State.JUDGING),
        Event.CANNOT_FOLLOW: (Action.LINGER, State.LINGERING),
        Event.TIME_UP: (Action.LEAVE_TURN, State.DONE),
    },
    State.LINGERING: {
        Event.FORWARDED: (Action.RESUME, State.SENT),
        Event.REPLIED: (Action.JUDGE, State.JUDGING),
        Event.UNSENT: (Action.PUBLISH_UNSENT, State.JUDGING),
        Event.CALLER_LEFT: (Action.NOTE_LOST_REPLY, State.LINGERING),
        Event.TIME_UP: (Action.LEAVE_TURN, State.DONE),
    },
    State.DONE: {
        Event.FORWARDED: (Action.RESUME, State.SENT),
        Event.REPLIED: (Action.JUDGE_LATE, State.JUDGING),
        Event.UNSENT: (Action.PUBLISH_UNSENT, State.JUDGING),
        Event.CALLER_LEFT: (Action.NOTE_LOST_REPLY, State.DONE),
    },
    State.WITHDRAWN: {},
}

IN_FLIGHT = frozenset({State.HELD, State.SENT, State.PAUSED, State.JUDGING})
