<?xml version="1.0" encoding="UTF-8"?>
{# CDATA, since Moodle's parser drops a space that stands between two entities. The HTML escapes any "]]>". #}
{% macro text(markdown, picture="") %}<text><![CDATA[{{ markdown | html }}{{ picture }}]]></text>{% endmacro %}
<quiz>
{% for versions in exam.questions %}
  {% set number = "%02d" % loop.index %}
  <question type="category">
    <category><text>$course$/top/{{ exam.name }}/Question {{ number }}</text></category>
  </question>
  {% for question in versions %}
  {% set label = number ~ letters[loop.index0] | upper %}
  <question type="{{ 'multichoice' if question.options else 'essay' if question.kind == 'derive' else 'numerical' }}">
    <name><text>Question {{ label }}</text></name>
    <questiontext format="html">
      {% if question.figure %}
      {% set picture %}<p><img src="@@PLUGINFILE@@/question-{{ label }}.png" alt="{{ question.alt }}" width="528"></p>{% endset %}
      {{ text(question.text, picture) }}
      <file name="question-{{ label }}.png" path="/" encoding="base64">{{ question.figure }}</file>
      {% else %}
      {{ text(question.text) }}
      {% endif %}
    </questiontext>
    <generalfeedback format="html">{{ text(question | solution) }}</generalfeedback>
    <defaultgrade>{{ question.marks }}</defaultgrade>
    {% if question.options %}
    <single>true</single>
    <shuffleanswers>false</shuffleanswers>
    <answernumbering>{{ "none" if question.has_lines else "abc" }}</answernumbering>
    {% for option in question.options %}
    <answer fraction="{{ 0 if question.mistakes[loop.index0] else 100 }}" format="html">
      {{ text(option) }}
      <feedback format="html">{{ text(question.mistakes[loop.index0]) }}</feedback>
    </answer>
    {% endfor %}
    {% elif question.kind == "derive" %}
    <responseformat>editor</responseformat>
    <responsefieldlines>15</responsefieldlines>
    <graderinfo format="html">{{ text("One mark for each step.\n\n" ~ question | solution) }}</graderinfo>
    {% else %}
    <answer fraction="100">
      <text>{{ question.value }}</text>
      <tolerance>{{ question.tolerance }}</tolerance>
    </answer>
    {% endif %}
  </question>
  {% endfor %}
{% endfor %}
</quiz>
