schema: dpone.recipe.v1
id: pg-copy
version: 1.2.0
owner: platform
status: stable
parameter_schema:
  $schema: https://json-schema.org/draft/2020-12/schema
  type: object
  additionalProperties: false
  required: [source_table]
  properties:
    source_table: {type: string, default: orders, x-dpone-format: identifier}
    connection: {type: string, default: pg, x-dpone-format: connection_ref}
    target_schema: {type: string, default: mart}
    batch: {type: [integer, null], minimum: 1, maximum: 9000}
    tier: {type: string, enum: [gold, silver], default: gold}
override_allowlist: [source_table, connection, batch]
default_profile_ref: rules@1.0.0
profiles: [{ref: rules@1.0.0, artifact_ref: platform/recipes/profile.yaml, sha256: 'sha256:68f6c4e11311033589a87b468c51b88deda07db7e79d26f8065cac52d1ab1071'}]
components: [{ref: copy@1.0.0, artifact_ref: platform/recipes/component.yaml, sha256: 'sha256:36543cf27d54c54edc18223e1a7d0c419a847c7719d8dedbc5e4d414fb0a44f9'}]
