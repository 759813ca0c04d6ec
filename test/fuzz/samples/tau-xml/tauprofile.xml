<profile_xml>
<definitions thread="*">
<metric id="0"><name>TIME</name></metric>
<metric id="1"><name>PAPI_TOT_CYC</name></metric>
<event id="0"><name>main</name><group>TAU_DEFAULT</group></event>
<event id="1"><name>MPI_Bcast()</name><group>MPI</group></event>
<event id="2"><name><![CDATA[main => MPI_Bcast()]]></name><group>TAU_CALLPATH</group></event>
<userevent id="0"><name>Message size for broadcast</name></userevent>
</definitions>
</profile_xml>
<profile_xml>
<thread id="0.0.0" node="0" context="0" thread="0">
<metadata><attribute><name>Hostname</name><value>n0</value></attribute></metadata>
</thread>
<profile thread="0.0.0">
<interval_data metrics="0 1 ">
0 1 3 8000000 9000000.25 16E9 18E9
1 3 0 1000000.25 1000000.25 2E9 2E9
2 3 0 1000000.25 1000000.25 2E9 2E9
</interval_data>
<atomic_data>
0 3 64 8 32 4736
</atomic_data>
</profile>
</profile_xml>
<profile_xml>
<thread id="1.0.0" node="1" context="0" thread="0">
<metadata><attribute><name>Hostname</name><value>n1</value></attribute></metadata>
</thread>
<profile thread="1.0.0">
<interval_data metrics="0 1 ">
0 1 3 7000000 9000000.25 16E9 18E9
1 3 0 2000000.25 2000000.25 2E9 2E9
2 3 0 2000000.25 2000000.25 2E9 2E9
</interval_data>
<atomic_data>
0 3 64 8 32 4736
</atomic_data>
</profile>
</profile_xml>
