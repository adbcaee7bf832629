<?xml version="1.0" encoding="UTF-8"?>
<!-- Compares the old jars with the new, for check-api. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.treadle</groupId>
  <artifactId>api-check</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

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
            <configurationFile><path>${jars}/old-core.jar</path></configurationFile>
            <configurationFile><path>${jars}/old-junit.jar</path></configurationFile>
            <configurationFile><path>${jars}/old-micrometer.jar</path></configurationFile>
            <configurationFile><path>${jars}/old-opentelemetry.jar</path></configurationFile>
            <configurationFile><path>${jars}/old-spring-boot-starter.jar</path></configurationFile>
          </oldVersions>
          <newVersions>
            <configurationFile><path>${jars}/new-core.jar</path></configurationFile>
            <configurationFile><path>${jars}/new-junit.jar</path></configurationFile>
            <configurationFile><path>${jars}/new-micrometer.jar</path></configurationFile>
            <configurationFile><path>${jars}/new-opentelemetry.jar</path></configurationFile>
            <configurationFile><path>${jars}/new-spring-boot-starter.jar</path></configurationFile>
          </newVersions>
          <parameter>
            <excludes>
              <exclude>dev.treadle.internal</exclude>
              <!-- On purpose, with the override below: only a Context.Cancellable is AutoCloseable. Drop both with the next baseline. -->
              <exclude>dev.treadle.Context#close()</exclude>
            </excludes>
            <overrideCompatibilityChangeParameters>
              <overrideCompatibilityChangeParameter>
                <compatibilityChange>INTERFACE_REMOVED</compatibilityChange>
                <binaryCompatible>true</binaryCompatible>
                <sourceCompatible>false</sourceCompatible>
                <semanticVersionLevel>MINOR</semanticVersionLevel>
              </overrideCompatibilityChangeParameter>
            </overrideCompatibilityChangeParameters>
            <ignoreMissingClasses>true</ignoreMissingClasses>
            <skipPomModules>false</skipPomModules>
            <breakBuildOnBinaryIncompatibleModifications>true</breakBuildOnBinaryIncompatibleModifications>
          </parameter>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
