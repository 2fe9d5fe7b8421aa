# Build from the repository's root: docker build -f docker/Dockerfile .
FROM python:3.11-slim

COPY pyproject.toml README.md LICENSE /source/
COPY kgalign /source/kgalign
COPY cypher /source/cypher
COPY loaders /source/loaders
RUN pip install --no-cache-dir /source \
    && useradd --create-home kgalign \
    && install -d -o kgalign /home/kgalign/.cache /home/kgalign/home

USER kgalign
ENV KGALIGN_HOME=/home/kgalign/home
WORKDIR /data
ENTRYPOINT ["kgalign"]
CMD ["--help"]
