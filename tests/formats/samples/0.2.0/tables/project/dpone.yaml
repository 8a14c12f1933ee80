schema: dpone.project.v1
