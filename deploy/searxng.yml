# For a SearXNG that only the bot can reach. Before you publish its port, change the key and turn the limiter on.
use_default_settings: true
server:
  secret_key: reachable-only-inside-compose
  limiter: false
search:
  formats: [html, json]
