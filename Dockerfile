FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY docs docs
COPY examples examples
COPY src src
RUN python -m venv /opt/sourcebook \
    && /opt/sourcebook/bin/pip install --no-cache-dir --constraint requirements.lock ".[postgres,opensearch,agent]"

FROM python:3.12-slim
COPY --from=build /opt/sourcebook /opt/sourcebook
ENV PATH=/opt/sourcebook/bin:$PATH \
    SOURCEBOOK_STORE=/data/store \
    SOURCEBOOK_MODEL_CACHE=/opt/models
RUN useradd --create-home --uid 10001 sourcebook \
    && install --directory --owner sourcebook /data /opt/models
USER 10001
WORKDIR /data
# In the image, so that a new replica starts without a download.
RUN sourcebook models pull
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["sourcebook"]
CMD ["serve", "--host", "0.0.0.0"]
