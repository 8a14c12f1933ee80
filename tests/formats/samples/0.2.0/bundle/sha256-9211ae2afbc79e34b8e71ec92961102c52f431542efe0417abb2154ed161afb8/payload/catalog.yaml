schema: dpone.recipe-catalog.v1
catalog_id: house
artifacts: [{kind: recipe, ref: pg-copy@1.2.0, artifact_ref: platform/recipes/recipe.yaml, sha256: 'sha256:b24ce38b0fba2da06fa9da04b3f41a266d44ed31a89bdc4fd290568cad71f013'}]
