# From the repository's root: docker build -f deploy/Dockerfile -t effectcheck:0.2.1 .

# Not Alpine: the CEL wheel needs glibc.
ARG BASE=python:3.13-slim-trixie

FROM ${BASE} AS build
ARG EXTRAS="--extra postgres --extra kubernetes"
# A read-only root filesystem cannot cache bytecode, so it is compiled here.
ENV UV_PROJECT_ENVIRONMENT=/opt/effectcheck UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy UV_PYTHON_DOWNLOADS=never
RUN python -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv==0.13.15
WORKDIR /src
# The dependencies get a layer of their own, which a change of the source leaves in the cache.
COPY pyproject.toml uv.lock ./
RUN /opt/uv/bin/uv sync --python python --locked --no-dev --no-install-project ${EXTRAS}
COPY . ./
RUN /opt/uv/bin/uv sync --python python --locked --no-dev --no-editable ${EXTRAS}

FROM ${BASE}
# The base image comes without the standard library's bytecode.
RUN python -m compileall -q -x '/(site-packages|tests?)/' "$(python -c 'import os; print(os.path.dirname(os.__file__))')"
RUN mkdir -p -m 700 /var/lib/effectcheck && chown 65532:65532 /var/lib/effectcheck
COPY --from=build /opt/effectcheck /opt/effectcheck
# The ledger goes in /var/lib/effectcheck. Mount volumes there and at /tmp: nothing else is written.
ENV PATH=/opt/effectcheck/bin:${PATH} XDG_STATE_HOME=/var/lib HOME=/tmp
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
ENTRYPOINT ["effectcheck"]
CMD ["--help"]
