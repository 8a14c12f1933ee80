schema: dpone.profile.v1
id: rules
version: 1.0.0
owner: platform
status: stable
values: {target_schema: governed, batch: 500}
locked_parameters: [target_schema]
