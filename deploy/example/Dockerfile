# The example's tool and agent: docker build -t effectcheck-example:0.2.1 deploy/example
FROM python:3.13-slim-trixie
RUN mkdir /data && chown 65532:65532 /data
COPY notes.py agent.py /app/
USER 65532:65532
CMD ["python", "/app/notes.py", "127.0.0.1", "9000", "/data"]
