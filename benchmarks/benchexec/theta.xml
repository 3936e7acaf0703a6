<?xml version="1.0"?>
<!-- Runs theta as SV-COMP runs tools. For the competition's tasks, name its sets in <includesfile> elements. -->
<benchmark tool="toolinfo.theta_rust" timelimit="15 min" memlimit="15 GB" cpuCores="4">
  <resultfiles>witness.yml</resultfiles>
  <option name="--witness">witness.yml</option>

  <rundefinition name="default"/>

  <tasks name="ReachSafety">
    <include>tasks/*.yml</include>
    <propertyfile>tasks/unreach-call.prp</propertyfile>
  </tasks>
  <tasks name="NoOverflows">
    <include>tasks/*.yml</include>
    <propertyfile>tasks/no-overflow.prp</propertyfile>
  </tasks>

  <columns>
    <column title="solver calls">solver_calls</column>
  </columns>
</benchmark>
