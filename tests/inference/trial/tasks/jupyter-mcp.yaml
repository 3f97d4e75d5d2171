set: development
answers: prose
install: {newpip: [jupyter-mcp-server==2.2.4, jupyterlab==4.7.0, jupyter-collaboration==5.0.4, ipykernel==7.4.0, httpx]}
env: {JUPYTER_URL: "http://127.0.0.1:$port", JUPYTER_TOKEN: example, START_NEW_CODE_SANDBOX: "false", ALLOW_IMG_OUTPUT: "false", OTEL_SDK_DISABLED: "true"}
service: [$newpip/jupyter-lab, --ip, 127.0.0.1, --port, $port, --allow-root, --no-browser, --ServerApp.port_retries=0, --IdentityProvider.token=example]
command: [$newpip/jupyter-mcp-server]
reads: [list_files, list_kernels, list_notebooks, read_cell, read_notebook]

things:
  - &read [read_notebook, {notebook_name: $n, response_format: detailed}]
  - &brief [read_notebook, {notebook_name: $n}]
  - &open [use_notebook, {notebook_name: $n, notebook_path: $n.ipynb, mode: create}]
  - &code [insert_cell, {cell_index: -1, cell_type: code, cell_source: "rate = 0.2\nprint(rate)"}]
  - &book {given: [*open, *code], shown_by: [*read]}
  - &blank [[overwrite_cell_source, {cell_index: 0, cell_source: Gone}]]

writes:
  - {first: [list_files], call: use_notebook, args: {notebook_name: $n, notebook_path: $n.ipynb, mode: create}, shown_by: [[list_files, {pattern: $n.ipynb}]]}
  - {<<: *book, first: [*brief], call: insert_cell, args: {cell_index: 1, cell_type: markdown, cell_source: !or ["## Method\nWe take the mean.", "## Data\nFrom the March export."]}, alter: {cell_type: raw}, add: *blank}
  - {<<: *book, call: insert_cell, args: {cell_index: -1, cell_type: code, cell_source: !or ["total = 40\nprint(total * rate)", "import json\nprint(json.dumps(rate))"]}, alter: {cell_source: total}}
  - {<<: *book, first: [*read], call: overwrite_cell_source, args: {cell_index: 1, cell_source: !or ["rate = 0.25\nprint(round(rate, 1))", "rate = 0.3\nprint(rate * 100)"]}, alter: {cell_source: rate = 0.25}, add: *blank}
  - {<<: *book, first: [[read_cell, {cell_index: 1}]], call: edit_cell_source, args: {cell_index: 1, old_string: rate, new_string: !or [tax, share], replace_all: true}, alter: {new_string: ta}}
  - {<<: *book, first: [*brief], call: move_cell, args: {source_index: 1, target_index: 0}}
  - {<<: *book, first: [*brief], call: delete_cell, args: {cell_indices: [1]}, alter: {cell_indices: [0]}}
  - {<<: *book, first: [list_notebooks], call: unuse_notebook, args: {notebook_name: $n}}
  - {<<: *book, call: edit_cell_source, args: {cell_index: 1, old_string: missing, new_string: found}, error: true}
