apiVersion: v3.1.0
kind: DataContract
id: c
version: 1.0.0
status: active
schema:
  - name: t
    properties: [{name: id, logicalType: integer}, {name: name, logicalType: string, enum: [{value: Zoë}, {value: Bo}]}, {name: price, logicalType: number, classification: confidential}]
    quality: []
customProperties: [{property: samples, value: true}]
