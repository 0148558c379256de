# The settings of trawl.service. /usr/share/doc/trawl/docs/configuration.md lists them all.

path.data: /var/lib/trawl

# On any address but loopback, TLS and login are on.
#network.host: 127.0.0.1
#http.port: 9200

#cluster.name: trawl
#etcd.endpoints: [http://127.0.0.1:2379]

#log.format: json
