# The gate knows a stored check by its text, and a stored look by its name. Change neither without need.
key_set:
  describe: The key holds the value, and expires after `ttl` seconds if that is given.
  required: [key, value]
  optional: [ttl]
  let:
    seconds: &seconds [seconds($ttl), '0.0']
  observe:
    key: {key: $key}
  expect:
    - that: after.key.type == "string" && holds(after.key.value, $value)
      else: >-
        {{ $key }} {{
          !after.key.exists ? "does not exist"
          : after.key.type != "string" ? "is a " + after.key.type : value_fault(after.key.value, $value)
        }}.
      else_if_hidden: "{{ $key }} does not hold what you sent."
    - &expires
      that: $seconds == 0.0 || expires_in(after.key.expires_at, $seconds, before.key.now, after.key.now)
      else: "{{ $key }} does not expire in {{ $seconds }} seconds."
  preserve:
    - that: before.key.type in ["none", "string", after.key.type]
      else: "{{ $key }} was a {{ before.key.type }}, and the call destroyed it."
      else_if_hidden: "{{ $key }} was not a string, and the call destroyed it."
  warn:
    - when: before.key.expires_at != null && after.key.exists && after.key.expires_at == null
      say: "{{ $key }} had an expiry, and now has none."

key_deleted:
  describe: The key that was there is gone.
  required: [key]
  observe:
    key: {key: $key}
  target: before.key.exists
  expect:
    - that: '!after.key.exists || unless_others_wrote(before.key.writes, after.key.writes, 1)'
      else: "{{ $key }} is still there."

key_renamed:
  describe: The key is now called `to`, where no key was, and has kept its type, size and expiry.
  required: [key, to]
  observe:
    old: {key: $key}
    new: {key: $to}
  target: before.old.exists
  expect:
    - that: '!after.old.exists || $key == $to'
      else: "{{ $key }} is still there."
    - that: >-
        after.new.type == before.old.type && after.new.size == before.old.size
        && same_expiry(before.old.expires_at, after.new.expires_at)
      else: "{{ $to }} is not what {{ $key }} was."
  preserve:
    - that: '!before.new.exists || after.old.exists'
      else: "{{ $to }} was already there, and the rename destroyed it."

key_expiring:
  describe: The key expires after `ttl` seconds. With 0 or less it is gone.
  required: [key, ttl]
  let:
    seconds: *seconds
  observe:
    key: {key: $key}
  target: before.key.exists
  expect:
    - *expires
    - that: $seconds > 0.0 || !after.key.exists
      else: "{{ $key }} is still there."

item_set:
  describe: A hash has the field with this value, a set has the member, or a sorted set has the member with this score.
  required: [key, type, item]
  optional: [value, vector, ttl]
  choices:
    type: [hash, set, zset]
  let:
    seconds: *seconds
    stored: [$value, float32s($vector), 'true']
    alone: &alone
      - unless_others_wrote(before.key.writes, after.key.writes, own_writes($ttl))
      - unless_others_wrote(before.key.writes, after.key.writes, 1)
  observe:
    key: {key: $key, item: $item}
  expect:
    - that: after.key.type == $type && holds(after.key.item, $stored)
      else: >-
        {{ $key }} {{
          after.key.item != null ? "has " + as_text($item, "the item") + ", but not with the value that you sent"
          : after.key.exists ? "does not have " + as_text($item, "the item")
          : before.key.exists ? "is gone, with all that it held" : "does not exist"
        }}.
      else_if_hidden: "{{ $key }} does not have {{ $item }} as you sent it."
    - *expires
  preserve:
    - that: after.key.size - times_in(after.key.item) >= before.key.size - times_in(before.key.item) || $alone
      else: "{{ $key }} lost other items."
    - &keeps-expiry
      that: >-
        $seconds > 0.0 || !before.key.exists || !after.key.exists
        || same_expiry(before.key.expires_at, after.key.expires_at) || $alone
      else: "The expiry of {{ $key }} changed."

item_deleted:
  describe: The field, member or entry is gone. From a list, a value is removed `count` times, as LREM counts.
  required: [key, item]
  optional: [count]
  let:
    left: ['left_of(before.key.item, $count)', 'left_of(before.key.item, 0)']
    removed: ['(times_in(before.key.item) - times_in($left))']
    alone: ['unless_others_wrote(before.key.writes, after.key.writes, $removed)']
  observe:
    key: {key: $key, item: $item}
  target: before.key.item != null
  expect:
    - that: after.key.item == $left || $alone
      else: "{{ $item }} was not removed from {{ $key }} as you asked."
  preserve:
    - that: after.key.size >= before.key.size - $removed || $alone
      else: "{{ $key }} lost other items."

item_pushed:
  describe: The list or stream is one longer, and has the value at its `first` or `last` end.
  required: [key, value, end]
  optional: [ttl]
  choices:
    end: [first, last]
  let:
    seconds: *seconds
    alone: *alone
    newest: ['($end == "first" ? after.key.first : after.key.last)']
  observe:
    key: {key: $key}
  expect:
    - that: after.key.size == before.key.size + 1 && holds($newest, $value) || $alone
      else: >-
        {{ $key }} {{
          !after.key.exists ? (before.key.exists ? "is gone, with all that it held" : "does not exist")
          : after.key.size == before.key.size + 1 ? "has a new item, which " + value_fault($newest, $value)
          : "had " + string(before.key.size) + " items, and now has " + string(after.key.size)
        }}.
      else_if_hidden: "{{ $key }} did not gain exactly what you sent."
    - that: $seconds == 0.0 || expires_in(after.key.expires_at, $seconds, before.key.now, after.key.now) || $alone
      else: "{{ $key }} does not expire in {{ $seconds }} seconds."
  preserve:
    - *keeps-expiry

item_popped:
  describe: The list is one shorter.
  required: [key]
  observe:
    key: {key: $key}
  target: before.key.exists
  expect:
    - that: after.key.size == before.key.size - 1 || unless_others_wrote(before.key.writes, after.key.writes, 1)
      else: "{{ $key }} had {{ before.key.size }} items, and now has {{ after.key.size }}."
      else_if_hidden: "{{ $key }} is not one item shorter."
