ARG BASE=node:24-slim

FROM ${BASE} AS build
WORKDIR /opt/router
COPY package.json package-lock.json tsconfig.json ./
RUN npm ci --ignore-scripts
COPY lib lib
COPY plugins plugins
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM ${BASE}
COPY --from=build /opt/router/package.json /opt/router/
COPY --from=build /opt/router/node_modules /opt/router/node_modules
COPY --from=build /opt/router/dist /opt/router/dist
COPY conf/basic.conf /fluentd/etc/fluent.conf
# Group 0 may write the state, which is the group that an arbitrary user id runs in.
RUN chmod +x /opt/router/dist/lib/cli/main.js \
  && ln -s /opt/router/dist/lib/cli/main.js /usr/local/bin/router \
  && install -d -o 1000 -g 0 -m 0770 /var/lib/router
ENV ROUTER_ROOT_DIR=/var/lib/router
USER 1000
VOLUME /var/lib/router
EXPOSE 8888 24224
ENTRYPOINT ["router"]
CMD ["-c", "/fluentd/etc/fluent.conf"]
