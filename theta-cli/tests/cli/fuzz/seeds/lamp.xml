<?xml version="1.0" encoding="utf-8"?>
<nta>
<declaration>chan press; int[0,3] n = 1;</declaration>
<template><name>Lamp</name><parameter>const int limit</parameter><declaration>clock y;</declaration>
<location id="a"><name>Off</name></location>
<location id="b"><name>On</name><label kind="invariant">y &lt;= limit</label></location>
<location id="c"><committed/></location>
<init ref="a"/>
<transition><source ref="a"/><target ref="b"/><label kind="synchronisation">press?</label><label kind="assignment">y = 0</label></transition>
<transition><source ref="b"/><target ref="c"/><label kind="select">k : int[0,1]</label><label kind="guard"><![CDATA[y > k]]></label></transition>
<transition><source ref="c"/><target ref="a"/></transition>
</template>
<template><name>User</name><location id="u"/><init ref="u"/>
<transition><source ref="u"/><target ref="u"/><label kind="synchronisation">press!</label></transition>
</template>
<system>L = Lamp(5); system L, User;</system>
<queries><query><formula>A[] not deadlock</formula></query><query><formula>E[] L.Off</formula></query></queries>
</nta>
