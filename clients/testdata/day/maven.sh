#!/bin/bash
# Needs mvn
echo '<settings/>' >settings.xml
echo '<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId><packaging>pom</packaging>
  <parent><groupId>example</groupId><artifactId>leaf</artifactId><version>1</version></parent></project>' >pom.xml
mvn -q -B -gs settings.xml -s settings.xml -Dmaven.repo.local=repository validate
