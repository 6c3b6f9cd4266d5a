<?xml version="1.0" encoding="UTF-8"?>
<!-- The job jar. Flink unpacks the jars in lib itself, so each keeps its own services and signatures. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>flink</id>
  <formats>
    <format>jar</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <fileSets>
    <fileSet>
      <directory>${project.build.outputDirectory}</directory>
      <outputDirectory>.</outputDirectory>
    </fileSet>
  </fileSets>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
      <excludes>
        <exclude>org.apache.flink:*</exclude>
        <exclude>io.zonky.test.postgres:*</exclude>
      </excludes>
    </dependencySet>
  </dependencySets>
</assembly>
