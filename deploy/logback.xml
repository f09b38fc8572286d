<!-- Warnings and errors go to standard error. RocketMQ's own set-up spreads them over some twenty files. -->
<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %p %c - %m%n</pattern>
    </encoder>
  </appender>
  <!-- These warn about a healthy broker. -->
  <logger name="RocketmqCommon" level="ERROR"/>
  <logger name="RocketmqPop" level="ERROR"/>
  <logger name="RocketmqTransaction" level="ERROR"/>
  <root level="WARN">
    <appender-ref ref="console"/>
  </root>
</configuration>
