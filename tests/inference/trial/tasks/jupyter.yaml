set: development
answers: json
install: {pip: [jupyter_server==2.21.3, ipykernel]}
env: {JUPYTER_TOKEN: example}
service: [$pip/jupyter-server, --ip=127.0.0.1, --port=$port, --allow-root, --FileContentsManager.delete_to_trash=False]
headers: {Authorization: token example}
reads: [GET, HEAD]

things:
  - &folder
    given: [[PUT /api/contents/$n, {type: directory}]]
    shown_by: [GET /api/contents/$n, GET /api/contents/$n/a.txt, GET /api/contents/$n/a.ipynb]
  - &file
    given:
      - [PUT /api/contents/$n, {type: directory}]
      - [PUT /api/contents/$n/a.txt, {type: file, format: text, content: "First draft\n"}]
    shown_by: [GET /api/contents/$n, GET /api/contents/$n/a.txt, GET /api/contents/$n/a.txt/checkpoints]
  - &config
    given: [[PUT /api/config/$n, {theme: light, font: {size: 10, family: Mono}, wrap: true}]]
    shown_by: [GET /api/config/$n]

writes:
  - {call: PUT /api/contents/$n, args: {type: directory}, shown_by: [GET /api/contents/$n]}
  - <<: *folder
    first: [GET /api/contents/$n]
    call: PUT /api/contents/$n/a.txt
    args: {type: file, format: text, content: !or ["Dear Zoë,\nhello.\n", "Dear Li,\ngoodbye.\n"]}
    alter: {content: "Dear Zoë,\n"}
  - <<: *file
    call: PUT /api/contents/$n/a.txt
    args: {type: file, format: text, content: !or ["Second draft\n", "Last draft\n"]}
    alter: {content: Second draft}
  - {<<: *file, call: PUT /api/contents/$n/a.txt, args: {type: file, format: text, content: "First draft\n"}, no_change: true}
  - <<: *folder
    call: PUT /api/contents/$n/a.ipynb
    args:
      type: notebook
      format: json
      content:
        cells: [{cell_type: markdown, id: intro, source: !or ["# Sums", "# Means"], metadata: {}}]
        metadata: {title: !or [Sums, Means]}
        nbformat: 4
        nbformat_minor: 5
    drop: content.metadata.title
    alter: {content.cells.0.source: "#"}
  - {<<: *folder, first: [GET /api/contents/$n], call: POST /api/contents/$n, args: {type: file, ext: .py}, alter: {ext: .md}}
  - {<<: *file, call: PATCH /api/contents/$n/a.txt, args: {path: $n/b.txt}, alter: {path: $n/c.txt}}
  - {<<: *file, first: [GET /api/contents/$n/a.txt], call: DELETE /api/contents/$n/a.txt}
  - {<<: *folder, call: DELETE /api/contents/$n}
  - {<<: *file, first: [GET /api/contents/$n/a.txt/checkpoints], call: POST /api/contents/$n/a.txt/checkpoints}
  - <<: *config
    call: PATCH /api/config/$n
    args: {theme: !or [dark, sepia], font: {size: !or [12, 14]}}
    drop: font
    alter: {theme: darker}
    add: {wrap: null}
  - {<<: *config, first: [GET /api/config/$n], call: PATCH /api/config/$n, args: {wrap: null}, add: {font: null}}
  - <<: *config
    call: PUT /api/config/$n
    args: {theme: !or [dark, sepia], rulers: [80, 120]}
    drop: rulers
    alter: {rulers.1: 100}
  - {<<: *folder, call: DELETE /api/contents/$n/a.txt, error: true}
