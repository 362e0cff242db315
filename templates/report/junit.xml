<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="{{ name }}">
{% for outcome in outcomes %}
{% set results = outcome | junit_cases %}
{% set counts = results | tally %}
  <testsuite name="{{ outcome.name }}" tests="{{ results | length }}" failures="{{ counts.failed }}" errors="0" skipped="{{ counts.skipped }}" time="{{ outcome.seconds | round(3) }}">
{% for result in results %}
    <testcase classname="{{ outcome.name }}.{{ result.test }}" name="{{ result.name }}" time="{{ result.seconds | round(3) }}">
      {%- if result.status == "failed" %}<failure message="{{ result.name }} failed">{{ result.output }}</failure>{% endif %}
      {%- if result.status == "skipped" %}<skipped message="{{ result.reason or "skipped by the test itself" }}"/>{% endif -%}
    </testcase>
{% endfor %}
  </testsuite>
{% endfor %}
</testsuites>
