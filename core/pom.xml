<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.treadle</groupId>
    <artifactId>treadle-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>treadle</artifactId>
  <name>Treadle</name>
  <description>The scheduler, as a library and as a Java agent</description>

  <properties>
    <!-- Every other module waits for this one. -->
    <test.forks>2</test.forks>
  </properties>

  <build>
    <finalName>treadle</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <useModulePath>false</useModulePath>
          <compilerArgs combine.children="append">
            <!-- Linking a string concatenation costs milliseconds of every program's start-up. -->
            <arg>-XDstringConcat=inline</arg>
          </compilerArgs>
        </configuration>
        <executions>
          <!-- The jar's two entries, which an old JVM must be able to load. -->
          <execution>
            <id>premain</id>
            <phase>compile</phase>
            <goals>
              <goal>compile</goal>
            </goals>
            <configuration>
              <release>8</release>
              <compileSourceRoots>${project.basedir}/src/main/java8</compileSourceRoots>
              <proc>none</proc>
              <compilerArgs combine.self="override">
                <arg>-Xlint:all,-options,-classfile</arg>
              </compilerArgs>
            </configuration>
          </execution>
          <!-- The classes that Treadle defines inside java.base. They are resources, and no loader finds them as classes. -->
          <execution>
            <id>jdk</id>
            <!-- Before the others, since Maven takes the last output directory for the module's. -->
            <phase>process-resources</phase>
            <goals>
              <goal>compile</goal>
            </goals>
            <configuration>
              <release combine.self="override"/>
              <source>${maven.compiler.release}</source>
              <target>${maven.compiler.release}</target>
              <compileSourceRoots>${project.basedir}/src/main/jdk</compileSourceRoots>
              <outputDirectory>${project.build.outputDirectory}/META-INF/treadle/jdk</outputDirectory>
              <compilerArgs combine.children="append">
                <arg>--patch-module=java.base=${project.basedir}/src/main/jdk</arg>
              </compilerArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <id>default-jar</id>
            <configuration>
              <archive>
                <manifestEntries>
                  <Premain-Class>dev.treadle.internal.agent.Premain</Premain-Class>
                  <Can-Retransform-Classes>true</Can-Retransform-Classes>
                  <!-- The rest count only under java -jar. The module cli puts the commands into a copy of this jar. -->
                  <Main-Class>dev.treadle.internal.launch.Main</Main-Class>
                  <Enable-Native-Access>ALL-UNNAMED</Enable-Native-Access>
                </manifestEntries>
              </archive>
            </configuration>
          </execution>
          <execution>
            <id>test-support</id>
            <goals>
              <goal>test-jar</goal>
            </goals>
            <configuration>
              <includes>
                <include>dev/treadle/testing/**</include>
              </includes>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
