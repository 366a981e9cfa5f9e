FROM node:24-trixie-slim AS build
# For sqlite3, which is compiled when no prebuilt binary is in reach.
RUN apt-get update && apt-get install -y --no-install-recommends g++ make python3
WORKDIR /app
COPY package.json package-lock.json ./
COPY scripts/prepare.mjs scripts/bundle.mjs scripts/
RUN npm ci --no-audit --no-fund
COPY tsconfig.json ./
COPY commands commands
COPY src src
RUN npx tsc --noCheck \
  && node scripts/bundle.mjs \
  && chmod +x dist/app/cli/main.js \
  && npm prune --omit=dev --no-audit --no-fund \
  && find node_modules -name '*.map' -type f -delete

FROM node:24-trixie-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates curl python3 python3-pip tini \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node -m 700 /data \
  && ln -s /app/dist/app/cli/main.js /usr/local/bin/threadwright
WORKDIR /app
COPY package.json slack-manifest.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist/app dist/app

ENV NODE_ENV=production DATA_DIR=/data PORT=8080
USER node
VOLUME /data
EXPOSE 8080
# The first start may download a model.
HEALTHCHECK --start-period=30m CMD curl -fsS --noproxy '*' -o /dev/null "http://127.0.0.1:$PORT/healthz"
# tini reaps the processes that commands and MCP servers leave behind.
ENTRYPOINT ["tini", "--", "threadwright"]
CMD ["start"]
