version: 1
describe: "kubernetes-mcp-server: applies, deletes, scales and new pods, checked on the API server"
server:
  min_tools: 3
  tools:
    resources_create_or_update: [resource, context?]
    resources_delete: [apiVersion, kind, name, namespace?, context?, gracePeriodSeconds?]
    resources_get: [apiVersion, kind, name, namespace?, context?]
    resources_scale: [apiVersion, kind, name, namespace?, context?, scale?]
    pods_delete: [name, namespace?, context?]
    pods_get: [name, namespace?, context?]
    pods_run: [image, namespace?, context?, name?, port?]
rules:
  - name: resources_create_or_update
    match: {tool: resources_create_or_update}
    receipt: &no-claim
      drop_text: ['(?<=^# The following resources \(YAML\)) have been created or updated successfully']
    observe:
      applied:
        from: cluster
        objects: "{{ named_in(args.resource) }}"
        context: &context "{{ has(args.context) ? args.context : null }}"
    expect:
      - that: apply_faults(args.resource, after.applied.objects, before.applied.deleting) == ""
        else: >-
          The cluster does not match the manifest:
          {{ apply_faults(args.resource, after.applied.objects, before.applied.deleting) }}.
    warn:
      - when: lost_fields(args.resource, before.applied.objects, after.applied.objects) != ""
        say: >-
          The manifest omits these, so they were removed or reset:
          {{ lost_fields(args.resource, before.applied.objects, after.applied.objects) }}.

  - name: resources_delete
    match: {tool: resources_delete}
    receipt: &no-deletion-claim {drop_text: ['(?<=^(Resource|Pod) deleted) successfully$']}
    observe:
      deleted: &named
        from: cluster
        objects:
          - api_version: "{{ args.apiVersion }}"
            kind: "{{ args.kind }}"
            name: "{{ args.name }}"
            namespace: &namespace "{{ has(args.namespace) ? args.namespace : null }}"
        context: *context
    target: &was-there before.deleted.objects[0] != null
    expect: &gone
      - that: is_gone(before.deleted.objects[0], after.deleted.objects[0])
        else: "{{ args.name }} is still there, and is not marked for deletion."
    warn: &what-follows
      - when: before.deleted.objects != after.deleted.objects && deleted_with(before.deleted.objects[0]) != ""
        say: "Kubernetes also deletes {{ deleted_with(before.deleted.objects[0]) }}."
      - when: before.deleted.objects != after.deleted.objects && controller_of(before.deleted.objects[0]) != ""
        say: "It belongs to {{ controller_of(before.deleted.objects[0]) }}, which may make another."

  - name: pods_delete
    match: {tool: pods_delete}
    receipt: *no-deletion-claim
    observe:
      deleted:
        from: cluster
        objects: [{api_version: v1, kind: Pod, name: "{{ args.name }}", namespace: *namespace}]
        context: *context
    target: *was-there
    expect: *gone
    warn: *what-follows

  - name: resources_scale-read
    match: {tool: resources_scale, when: '!has(args.scale)'}
    reads: true

  - name: resources_scale
    match: {tool: resources_scale, when: has(args.scale)}
    observe:
      scale: {<<: *named, subresource: scale}
    target: before.scale.objects[0] != null
    expect:
      # A count of zero is not stored.
      - that: >-
          after.scale.objects.exists(o, o != null && (has(o.spec.replicas) ? o.spec.replicas : 0) == int(args.scale))
        else: "{{ args.name }} is not set to {{ args.scale }} replicas."

  - name: pods_run
    match: {tool: pods_run, when: 'has(args.name) && args.name != null && args.name != ""'}
    receipt: *no-claim
    observe:
      run: {from: cluster, objects: "{{ named_in(pod_to_run(args, args.name)) }}", context: *context}
    expect:
      - that: apply_faults(pod_to_run(args, args.name), after.run.objects, []) == ""
        else: >-
          The cluster does not match the call: {{ apply_faults(pod_to_run(args, args.name), after.run.objects, []) }}.

  - name: pods_run-unnamed
    match: {tool: pods_run, when: '!has(args.name) || args.name == null || args.name == ""'}
    receipt: *no-claim
    observe:
      run: {from: cluster, objects: "{{ named_in(pod_to_run(args, made_up_name(result.text))) }}", context: *context}
    expect:
      - that: apply_faults(pod_to_run(args, made_up_name(result.text)), after.run.objects, []) == ""
        else: >-
          The cluster does not match the call:
          {{ apply_faults(pod_to_run(args, made_up_name(result.text)), after.run.objects, []) }}.
