from progsmith.languages.tables.modules import language as language
