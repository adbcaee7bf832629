<?xml version="1.0" encoding="UTF-8"?>
<!-- Compares the old jars with the new, for check-api. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.treadle</groupId>
  <artifactId>api-check</artifactId>
  <version>1</version>

  <build>
    <directory>${jars}/report</directory>
    <defaultGoal>japicmp:cmp</defaultGoal>
    <plugins>
      <plugin>
        <groupId>com.github.siom79.japicmp</groupId>
        <artifactId>japicmp-maven-plugin</artifactId>
        <version>0.27.0</version>
        <configuration>
          <oldVersions>
            <oldVersion><file><path>${jars}/old-core.jar</path></file></oldVersion>
            <oldVersion><file><path>${jars}/old-junit.jar</path></file></oldVersion>
            <oldVersion><file><path>${jars}/old-micrometer.jar</path></file></oldVersion>
          </oldVersions>
          <newVersions>
            <newVersion><file><path>${jars}/new-core.jar</path></file></newVersion>
            <newVersion><file><path>${jars}/new-junit.jar</path></file></newVersion>
            <newVersion><file><path>${jars}/new-micrometer.jar</path></file></newVersion>
          </newVersions>
          <parameter>
            <excludes><exclude>dev.treadle.internal</exclude></excludes>
            <ignoreMissingClasses>true</ignoreMissingClasses>
            <breakBuildOnBinaryIncompatibleModifications>true</breakBuildOnBinaryIncompatibleModifications>
          </parameter>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
